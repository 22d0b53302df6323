"""Runs the command as a user would."""

import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "netensemble"]


def netensemble(*arguments, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def as_json(*arguments, **options):
    return json.loads(netensemble(*arguments, "--json", **options).stdout)
