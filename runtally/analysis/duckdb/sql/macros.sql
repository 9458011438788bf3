-- Whether two results say nothing about their systems, because the case or its rule differs.
-- A case that could not be read, or was imported, has no content to compare.
CREATE MACRO edited(old, new) AS
    ifnull(old.rule != new.rule, false) OR (
        old.fingerprint != new.fingerprint AND old.fingerprint != '' AND new.fingerprint != ''
        AND old.status != 'error' AND new.status != 'error'
    )
