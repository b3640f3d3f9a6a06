"""Prints the licences of the crates that the extension and the command link.

python python/notices.py > python/LICENSE-THIRD-PARTY
"""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

TARGETS = ["x86_64-unknown-linux-gnu", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"]
NOTICE = re.compile(r"licen[cs]e|copying|notice|copyright", re.IGNORECASE)


def cargo(*words: str) -> str:
    line = ["cargo", *words, "--locked", "--features", "symdistill-python/extension"]
    return subprocess.check_output(line, cwd=Path(__file__).parent, text=True)


def texts(package: dict[str, str]) -> list[str]:
    """Those of the crate and of any code that it bundles. Of MIT or Apache, MIT is taken."""
    folder = Path(package["manifest_path"]).parent
    files = [own for own in sorted(folder.rglob("*")) if NOTICE.match(own.name) and own.is_file()]
    has_choice = " AND " not in package["license"] and any("MIT" in own.name for own in files)
    files = [own for own in files if not (has_choice and "APACHE" in own.name.upper())]
    found = [own.read_text(encoding="utf-8").strip() for own in files]
    return found or [f"{package['license']}, as {package['repository']} says."]


def main() -> None:
    targets = [f"--target={own}" for own in TARGETS]
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", *targets)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    users = defaultdict(list)
    for package in json.loads(cargo("metadata", "--format-version=1"))["packages"]:
        if package["source"] and (package["name"], f"v{package['version']}") in linked:
            for text in dict.fromkeys(texts(package)):
                users[text].append(f"{package['name']} {package['version']} ({package['license']})")
    print("The compiled code of symdistill includes these crates, under these licences.")
    for text, crates in sorted(users.items(), key=lambda own: (own[1], own[0])):
        print("", "=" * 80, *crates, "", text, sep="\n")


if __name__ == "__main__":
    main()
