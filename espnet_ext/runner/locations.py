"""Where the shipped recipes and launchers are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# What holds egs2/ and local/: a wheel has them inside the package, and a checkout beside it.
ROOT = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent
TEMPLATE = ROOT / "egs2/TEMPLATE"
