import argparse

from bench.scale import PARTS, measure

parser = argparse.ArgumentParser(prog="python -m bench.scale")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of {', '.join(PARTS)}. Left out: all.")
parser.add_argument("--all", action="store_true", help="Print every row.")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"there is no part {', '.join(unknown)}")
for label, figure in measure(arguments.parts or PARTS, every_row=arguments.all).items():
    print(f"{label:<70} {figure}")
