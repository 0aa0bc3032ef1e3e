"""CMR Desktop: offline analysis of medical record extracts."""

__version__ = "0.1.0"
