import re
import subprocess
import sys
from pathlib import Path

import httpx

import steadycell_ui

NAMED = re.compile(r"""(?<!`)\b(?:does|form|act)\(\s*["']([\w-]+)["']""")
REGISTERED = """
import steadycell_ui.app
print(*steadycell_ui.components.actions.ACTIONS)
"""


def test_every_button_and_form_has_its_action():
    files = Path(steadycell_ui.__file__).parent.rglob("*.[pj][ys]")
    named = {name for file in files for name in NAMED.findall(file.read_text())}
    registered = subprocess.check_output([sys.executable, "-c", REGISTERED], text=True).split()
    assert "show-shares" in named and named <= set(registered)


def test_no_callback_hides_another(server):
    """Dash names a callback with no output after its inputs, and runs only one of each name."""
    names = [one["output"] for one in httpx.get(f"{server.url}/_dash-dependencies").json()]
    assert len(names) > 30 and len(names) == len(set(names))
