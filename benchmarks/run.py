"""Time every feature through every interface, and print the figures as Markdown.

    python benchmarks/run.py [--baselines FOLDER] [SECTION ...]

FOLDER may hold plain.c, batched_numpy.py and scan_jax.py: hand-written programs that take
`JOB SIZE HORIZON RUNS` and print their nanoseconds per round first. They and river are optional.
"""

import argparse
from pathlib import Path

import ads
import features
import goals
import own_code
import real_data
import seats
import startup
import worst_cases

SECTIONS = {
    "kernels": goals.kernels,
    "loops": goals.loops,
    "own-agents": own_code.agents,
    "own-code": own_code.interfaces,
    "startup": startup.startup,
    "memory": startup.memory,
    "variety": features.variety,
    "scaling": features.scaling,
    "ads": ads.games,
    "service": ads.service,
    "self-play": seats.self_playing,
    "adversary-env": seats.adversary_env,
    "attacks": seats.attacks,
    "reading": real_data.reading,
    "mixers": real_data.mixers,
    "tools": features.tools,
    "worst-cases": worst_cases.worst_cases,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--baselines", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    for name in arguments.sections or SECTIONS:
        given = [arguments.baselines] if name in ("kernels", "own-code") else []
        rows = SECTIONS[name](*given)
        header = next(rows)
        print(f"\n### {name}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
        for row in rows:
            print(f"| {' | '.join(map(str, row))} |", flush=True)
