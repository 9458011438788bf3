"""Widgets that the screens share: a paged table, a filter bar, and the fields of a form.

A screen hands a widget what to show, and hears of the user's choices through Textual messages.
No widget reads the store.
"""
