-- A case that could not be read, or was imported, has no content to compare.
CREATE MACRO edited(old, new, old_status, new_status) AS
    old != new AND old != '' AND new != '' AND old_status != 'error' AND new_status != 'error'
