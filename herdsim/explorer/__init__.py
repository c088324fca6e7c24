"""The live explorer: a page in the browser that drives any model.

`server` and `page` hold all that needs Solara. Each tab has a `session`, which turns the page's
commands into changes of a `watched` run, and sends its pictures back.
"""
