import os
import sys
from pathlib import Path

BOB = str(Path(sys.executable).with_name("bob"))
OWN = str(Path(__file__).parents[2] / "config" / "my_scheme.py")


def configure(kind, **settings):
    lines = [f"[bob.bio.cancelable.{kind}]", *(f"{k} = {v!r}" for k, v in settings.items())]
    Path(os.environ["XDG_CONFIG_HOME"], "bobrc.toml").write_text("\n".join(lines))
