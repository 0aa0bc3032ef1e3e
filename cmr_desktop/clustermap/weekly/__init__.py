"""The weekly update: later uploads on the same map, incidence, alerts and recording quality."""
