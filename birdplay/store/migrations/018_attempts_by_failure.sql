-- Listing the runs counts the attempts that can be resumed, and need not read them for that.
CREATE INDEX attempts_by_failure ON attempts (run, json_extract(body, '$.failure'));
