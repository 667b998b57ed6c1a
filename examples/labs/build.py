"""Build the students' and the instructor's notebooks from the labs beside this file.

    python examples/labs/build.py [FOLDER]

The students' copy loses the code between the solution markers.
"""

import argparse
import re
import shutil
import sys
from pathlib import Path

from bandit_envs.lazy import extra

with extra("labs"):
    import jupytext

HERE = Path(__file__).parent
SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n.*?# END SOLUTION", re.MULTILINE | re.DOTALL)
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def without_solutions(notebook):
    for cell in notebook.cells:
        cell.source = SOLUTION.sub(
            r'\1raise NotImplementedError("Write your code here.")', cell.source
        )
    return notebook


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path, default=Path("notebooks"))
    root = parser.parse_args().folder
    if any(root.glob("*/*.ipynb")):
        sys.exit(
            f"{root} already holds notebooks, which may hold someone's work. Name a new folder."
        )
    for audience in ("student", "instructor"):
        (root / audience).mkdir(parents=True, exist_ok=True)
        for helper in HERE.glob("lab_*.py"):
            shutil.copy(helper, root / audience)
        for source in sorted(HERE.glob("lab[0-9]*.py")):
            notebook = jupytext.read(source, fmt="py:percent")
            notebook.metadata = {"kernelspec": KERNEL}
            edition = without_solutions(notebook) if audience == "student" else notebook
            jupytext.write(edition, root / audience / f"{source.stem}.ipynb")
        print(f"The {audience} notebooks are in {root / audience}")
