-- What a breakdown query reads as `items`: those of the cases in `results`.
CREATE OR REPLACE VIEW items AS
FROM all_items WHERE system = getvariable('system') AND position IN (SELECT position FROM results)
