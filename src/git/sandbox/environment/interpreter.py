"""Describes the Python that runs it, so that planloom can make an overlay for it."""

import sys

# The current folder is the user's project, whose modules must not stand in for these.
sys.path = [folder for folder in sys.path if folder]

import json
import os
import site
import sysconfig

packages = [*site.getsitepackages(), site.getusersitepackages()]
scripts = [
    os.path.dirname(sys.executable),
    sysconfig.get_path("scripts"),
    os.path.join(site.getuserbase(), "bin"),
]
description = {
    "prefix": sys.prefix,
    "executable": sys.executable,
    "version": ".".join(map(str, sys.version_info[:3])),
    "library": os.path.basename(sysconfig.get_path("stdlib")),
    "packages": [folder for folder in sys.path if folder in packages],
    "scripts": list(dict.fromkeys(scripts)),
}
print(json.dumps(description))
