import argparse
import os
import platform
from importlib import import_module
from importlib.metadata import version

PARTS = [
    "fitting",
    "predicting",
    "drop_in",
    "pruning",
    "lookahead",
    "statistical",
    "editing",
    "starting",
    "scaling",
    "automatic",
    "accuracy",
    "cluster",
]
PEERS = ["scikit-learn", "lightgbm", "xgboost-cpu", "ydf", "pycontree", "shap"]


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Print Hornbeam's benchmarks as Markdown."
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}")
    packages = ", ".join(f"{name} {version(name)}" for name in ["hornbeam", "numba", *PEERS])
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {packages}")
    for part in parts:
        print(f"\n## {part.capitalize().replace('_', '-')}\n", flush=True)
        import_module(f"benchmarks.{part}").main()


if __name__ == "__main__":
    main()
