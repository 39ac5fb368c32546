-- Which datasets each set of annotations was made on, since a name can be given to another dataset.
-- A set's id stands in revisions.dataset. One that is only there has its dataset's name for an id.
CREATE TABLE annotated_datasets (
    annotation_set TEXT NOT NULL COLLATE NOCASE,
    name TEXT NOT NULL COLLATE NOCASE,
    digest TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    -- Of several sets for one dataset, that of the last row is in use.
    PRIMARY KEY (name, digest, annotation_set)
);
