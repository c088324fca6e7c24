"""The live explorer: a page in the browser that drives the Mesa models.

`server` and `page` hold all that needs Solara. Each tab has a `session`, which turns the page's
commands into changes of a `live` run, and has `herd_view` or `colony_view` draw it.
"""
