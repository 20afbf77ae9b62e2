"""Looks for text on the disk."""


def files_with(text, *folders):
    """Crates are compressed, but their identifier and name also stand as plain text."""
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    try:
        return [file for file in files if text in file.read_bytes()]
    except FileNotFoundError:  # A compaction has just ended.
        return files_with(text, *folders)
