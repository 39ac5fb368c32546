-- Whether they were added by marking answer files, and so leave again if that is undone.
ALTER TABLE guests ADD COLUMN from_files INTEGER NOT NULL DEFAULT 0;
