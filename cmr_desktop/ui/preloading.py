"""Importing in another thread, so that the window is not held up by it."""


def for_the_other_tabs() -> None:
    import cmr_desktop.ui.tabs.cluster_map.tab
    import cmr_desktop.ui.tabs.prediction.tab
    import cmr_desktop.ui.tabs.report.tab
    import cmr_desktop.ui.tabs.screening.tab
    import cmr_desktop.ui.tabs.weekly.tab  # noqa: F401


def _for_maps() -> None:
    import scipy.sparse.csgraph
    import scipy.special  # noqa: F401


def _for_models() -> None:
    import sklearn.ensemble  # noqa: F401


def _for_figures() -> None:
    import cmr_desktop.reports.formats.charts  # noqa: F401


def _for_exports() -> None:
    import cmr_desktop.reports.formats.excel
    import cmr_desktop.reports.formats.pdf
    import cmr_desktop.reports.formats.web_page
    import cmr_desktop.reports.formats.word  # noqa: F401


def _for_help() -> None:
    import cmr_desktop.ui.help.window

    cmr_desktop.ui.help.manual.titles()


# What the first of each task would otherwise wait for.
LIBRARIES = (_for_maps, _for_figures, _for_models, _for_exports, _for_help)
