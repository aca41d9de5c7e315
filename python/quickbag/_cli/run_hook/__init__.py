"""The directory that ``quickbag run`` puts first on PYTHONPATH. It must hold no other module."""
