"""The terminal app, built on Textual. It holds no scoring logic and no SQL.

`app` keeps a stack of screens and polls the store. A screen (`screens/`) reads records through
`runtally.browser.Browser` on a worker thread, has `runtally.views` turn them into Rich text, and
shows that in the shared `widgets/`. Screens that belong to one evaluator are in `panels/`.
"""
