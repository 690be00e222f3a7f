"""Builds the manual as a site with search, and fails on a broken link.

Usage: manual.py [FOLDER], where FOLDER stands for build/manual. The site is FOLDER/site, and MkDocs is in FOLDER/tools.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import reference

ROOT = reference.ROOT
TOOLS = ["mkdocs==1.6.1", "mkdocs-material==9.8.3"]
CONFIGURATION = """
site_name: Ferry
docs_dir: pages
strict: true
use_directory_urls: false
validation: {anchors: warn, unrecognized_links: warn, absolute_links: warn, omitted_files: warn}
not_in_nav: "/linked/"
theme: {name: material, font: false, features: [content.code.copy, navigation.footer, navigation.sections]}
extra_css: [manual.css]
plugins:
  - search: {separator: '[\\s\\-.,:()<>/]+'}
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}}
"""
STYLE = """
/* The theme's column holds about 80 characters of code, and the manual's lines have up to 120. */
.md-grid { max-width: 82rem; }
/* The theme narrows a table's column by breaking names in the middle. */
.md-typeset table code { word-break: normal; }
"""
LAST_IN_SEARCH = "---\nsearch: {boost: 0.3}\n---\n"
CODE_OR_LINK = re.compile(r"(?s)```.*?```|`[^`\n]*`|\]\(([^)#:]+)(#[^)]*)?\)")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def listing(source: Path) -> str:
    """A page that shows a file of the repository, or those of a folder."""
    parts = [f"---\nsearch: {{exclude: true}}\n---\n# `{source.relative_to(ROOT)}`"]
    for file in sorted(filter(Path.is_file, source.iterdir())) if source.is_dir() else [source]:
        parts += [f"## `{file.name}`"] if source.is_dir() else []
        parts.append(f"````{file.suffix[1:]}\n{file.read_text('utf-8')}````")
    return "\n\n".join(parts)


def stage_page(page: Path, manual: list[Path], pages: Path) -> None:
    """Copies a page to the same place under `pages`, and the files outside the manual that it links to."""
    staged = pages / page.relative_to(ROOT)

    def with_target(found: re.Match[str]) -> str:
        if found[1] is None:  # GitHub needs a bar in a table's code escaped, and MkDocs would show the backslash
            return found[0] if found[0].startswith("```") else found[0].replace("\\|", "|")
        source = (page.parent / found[1]).resolve()
        if source in manual or not source.exists():  # MkDocs reports the latter
            return found[0]
        target = pages / "linked" / source.relative_to(ROOT)
        if source.suffix in (".ipynb", ".png", ".svg"):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
        else:
            target = target.with_name(f"{target.name}.md")
            write(target, listing(source))
        return f"]({os.path.relpath(target, staged.parent)})"

    text = CODE_OR_LINK.sub(with_target, page.read_text("utf-8"))
    write(staged, re.sub(r"(?m)^(```\w+) .*", r"\1", text))  # a word after the language is for tests/test_docs.py


def sections() -> dict[str, list[tuple[str, str]]]:
    """The titles and paths in the README's table, by the bold row that they follow."""
    _, *parts = re.split(r"(?m)^\| \*\*(.*)\*\* \|", (ROOT / "README.md").read_text("utf-8"))
    rows = [re.findall(r"(?m)^\| \[(.*?)\]\((.*?\.md)\)", part) for part in parts[1::2]]
    return dict(zip(parts[::2], rows, strict=True))


def menu_entry(title: str, path: str) -> object:
    if path != "docs/reference.md":
        return {title: path}
    generated = [{name: f"docs/reference-{language}.md"} for language, (name, _) in reference.PAGES.items()]
    return {title: [{"Overview": path}, *generated]}


def menu() -> list[object]:
    listed = [{name: [menu_entry(*row) for row in rows]} for name, rows in sections().items()]
    return [{"Introduction": "README.md"}, {"Changelog": "CHANGELOG.md"}, *listed]


def main(folder: Path) -> int:
    pages = folder / "pages"
    shutil.rmtree(pages, ignore_errors=True)
    manual = [*(ROOT / f"{name}.md" for name in ("README", "CONTRIBUTING", "CHANGELOG")), *ROOT.glob("docs/*.md")]
    for page in manual:
        stage_page(page, manual, pages)
    for language in reference.PAGES:
        write(pages / "docs" / f"reference-{language}.md", reference.page(language))
    for path in ["CHANGELOG.md", *(path for _, path in sections()["Inside Ferry"])]:  # a user's pages come first
        write(pages / path, LAST_IN_SEARCH + (pages / path).read_text("utf-8"))
    write(pages / "manual.css", STYLE)
    write(folder / "mkdocs.yml", f"{CONFIGURATION}nav: {json.dumps(menu())}\n")

    python = folder / "tools" / "bin" / "python"
    if not python.exists():
        venv.create(folder / "tools", with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *TOOLS], check=True)
    return subprocess.run([python, "-m", "mkdocs", "build"], cwd=folder).returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute() if len(sys.argv) > 1 else ROOT / "build" / "manual"))
