SELECT level, count(*) FROM differences GROUP BY level
