"""Given to `qgis --code`: runs one test, then quits QGIS with pytest's status."""

import faulthandler
import os
import site
import sys

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QCoreApplication, QTimer


def run_test():
    sys.stdout = sys.stderr = os.fdopen(os.dup(1), "w", buffering=1)
    # This replaces QGIS's crash handler, which would wait for a debugger.
    faulthandler.enable()
    faulthandler.dump_traceback_later(280, exit=True)
    site.addsitedir(os.environ["GEOTOON_TEST_PACKAGES"])
    import pytest

    options = [
        "-q",
        "-s",
        "--tb=short",
        "-m",
        "",
        "-p",
        "no:cacheprovider",
        "-p",
        "no:faulthandler",
    ]
    options += ["-p", "no:hypothesispytest", "-o", "python_functions=*", "--basetemp=pytest"]
    status = pytest.main([*options, os.environ["GEOTOON_TEST_NAME"]])
    # QGIS 3.44 crashes on leaving with layers loaded.
    QgsProject.instance().clear()
    QCoreApplication.exit(int(status))


QTimer.singleShot(0, run_test)
