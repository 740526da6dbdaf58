import sys

from bench.scale import measure

for label, figure in measure(every_row="--all" in sys.argv).items():
    print(f"{label:<70} {figure}")
