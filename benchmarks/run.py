"""Time every feature through every interface, and print the figures as Markdown.

    python benchmarks/run.py [SECTION ...]

The rivals in baselines/ need a C compiler and JAX. Those that cannot run are left out, as is river.
"""

import argparse

import ads
import features
import goals
import own_code
import real_data
import seats
import startup
import waits
import worst_cases

SECTIONS = {
    "kernels": goals.kernels,
    "loops": goals.loops,
    "own-agents": own_code.agents,
    "own-code": own_code.interfaces,
    "startup": startup.startup,
    "waits": waits.waits,
    "long-waits": waits.long_waits,
    "growth": waits.growth,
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
    arguments = parser.parse_args()
    for name in arguments.sections or SECTIONS:
        rows = SECTIONS[name]()
        header = next(rows)
        print(f"\n### {name}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
        for row in rows:
            print(f"| {' | '.join(map(str, row))} |", flush=True)
