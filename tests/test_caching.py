import subprocess
import sys


def test_code_is_compiled_where_no_cache_can_be_written():
    script = """
from numba.core import caching

def refuse(locator):
    raise PermissionError

caching._CacheLocator.ensure_cache_path = refuse
import herdsim.fitting.fit, herdsim.nullmodels.compare
import pandas as pd

log = pd.DataFrame({"id": [*"aab"], "time_s": [0, 900, 930], "box": "x"})
assert len(herdsim.find_events(log).events) == 1
assert herdsim.nullmodels.events._pair_readings.stats.cache_path is None
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
