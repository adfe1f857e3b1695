"""The starter bots, which `pikk init` writes and a site offers for download."""

from pathlib import Path

from referee.hosting.environments import kit_folder


def starter_files(language: str) -> dict[Path, Path]:
    """Where each file is, by its path within the starter."""
    folder = kit_folder() / "starters" / language
    files = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {name: path for name, path in files.items() if "__pycache__" not in name.parts}
