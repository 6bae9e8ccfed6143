"""Kept apart from the probes, since it is imported before Django has started."""

import threading

warming_up = threading.Event()
