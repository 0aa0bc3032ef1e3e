"""The Asthma screening tab."""
