"""A fork waits for Ferry's late imports, since its child would find a half-imported module locked for good."""

import os
import threading

importing = threading.RLock()
os.register_at_fork(before=importing.acquire, after_in_parent=importing.release, after_in_child=importing.release)
