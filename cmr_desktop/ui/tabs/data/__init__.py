"""The Data tab: opening an extract, checking it, and choosing the records to analyse."""
