interface Migration {
  /** New tables, filled from the old ones. A reader of an older file runs only this, in memory. */
  adds: string
  /** All that alters the old tables. */
  changes?: string
}

const SIXTEEN = Array.from({ length: 16 }, (_, shard) => shard)

const VERSION_1 = `
  CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    branch_id INTEGER NOT NULL,
    parent_id TEXT,
    archived INTEGER NOT NULL,
    -- The import that wrote it, or 0.
    batch INTEGER NOT NULL,
    source_key TEXT,
    updated_at TEXT NOT NULL,
    data TEXT NOT NULL
  );
  CREATE INDEX conversations_listed ON conversations (archived, updated_at, id, batch) WHERE parent_id IS NULL;
  CREATE INDEX conversations_by_batch ON conversations (batch) WHERE batch > 0;
  -- Imports that have not finished. Their conversations are hidden, and are removed at the next start.
  CREATE TABLE staged_batches (batch INTEGER PRIMARY KEY AUTOINCREMENT);
  CREATE INDEX conversations_by_parent ON conversations (parent_id) WHERE parent_id IS NOT NULL;
  CREATE INDEX conversations_by_source ON conversations (source_key) WHERE source_key IS NOT NULL;
  CREATE TABLE drafts (conversation_id TEXT PRIMARY KEY, text TEXT NOT NULL);
  CREATE TABLE draft_attachments (conversation_id TEXT NOT NULL, attachment_id TEXT NOT NULL, UNIQUE (conversation_id, attachment_id));

  CREATE TABLE branches (
    id INTEGER PRIMARY KEY,
    -- Null once its conversation is deleted: it then holds only what other branches refer to.
    conversation_id TEXT,
    -- The branch that owns the item just before the fork.
    parent_id INTEGER,
    fork INTEGER NOT NULL,
    shown_at INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    prepared_id TEXT,
    recall TEXT
  );
  -- The last id given out for each table of the search index, which a branch's id picks by its remainder.
  CREATE TABLE branch_ids (last INTEGER NOT NULL);
  INSERT INTO branch_ids VALUES ${SIXTEEN.map((shard) => `(${shard})`).join()};
  CREATE INDEX branches_by_conversation ON branches (conversation_id);
  CREATE INDEX branches_by_parent ON branches (parent_id, fork);

  -- The key packs the owning branch and the position, so a range of items is a range of keys.
  CREATE TABLE items (
    key INTEGER PRIMARY KEY,
    tokens INTEGER NOT NULL,
    -- 1: a reply or compaction that has not ended. 2 and 3: a long or a short item that is not fully indexed.
    unfinished INTEGER NOT NULL,
    data TEXT NOT NULL
  );
  CREATE INDEX items_tokens ON items (key, tokens);
  CREATE INDEX items_unfinished ON items (unfinished) WHERE unfinished > 0;

  CREATE TABLE checkpoints (
    id TEXT NOT NULL UNIQUE,
    previous_id TEXT,
    written_on INTEGER NOT NULL,
    -- The branch that owns the last folded item.
    branch_id INTEGER NOT NULL,
    folded_end INTEGER NOT NULL,
    data TEXT NOT NULL
  );
  CREATE INDEX checkpoints_by_previous ON checkpoints (previous_id);
  CREATE INDEX checkpoints_by_writer ON checkpoints (written_on);
  CREATE INDEX checkpoints_by_branch ON checkpoints (branch_id, folded_end);

  CREATE TABLE cuts (
    n INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    branch_id INTEGER NOT NULL,
    head_id TEXT,
    folded_end INTEGER NOT NULL,
    data TEXT NOT NULL
  );
  CREATE INDEX cuts_by_id ON cuts (id);
  CREATE INDEX cuts_by_branch ON cuts (branch_id);
  CREATE INDEX cuts_by_head ON cuts (head_id);

  CREATE TABLE pin_marks (id TEXT NOT NULL, item_key INTEGER NOT NULL, data TEXT NOT NULL, UNIQUE (item_key, id));

  CREATE TABLE attachments (id TEXT PRIMARY KEY, data TEXT NOT NULL);
  CREATE TABLE attachment_pieces (attachment_id TEXT NOT NULL, n INTEGER NOT NULL, content BLOB NOT NULL, UNIQUE (attachment_id, n));
  -- Removed attachments whose pieces are still to be erased.
  CREATE TABLE dropped_attachments (id TEXT NOT NULL);
  CREATE TRIGGER attachment_dropped AFTER DELETE ON attachments BEGIN INSERT INTO dropped_attachments VALUES (old.id); END;
  CREATE TABLE attachment_uses (
    item_key INTEGER NOT NULL,
    attachment_id TEXT NOT NULL,
    PRIMARY KEY (item_key, attachment_id)
  ) WITHOUT ROWID;
  CREATE INDEX attachment_uses_by_attachment ON attachment_uses (attachment_id);

  CREATE TABLE outbox (n INTEGER PRIMARY KEY, id TEXT NOT NULL, conversation_id TEXT NOT NULL, data TEXT NOT NULL);
  CREATE TABLE receipts (n INTEGER PRIMARY KEY, command_id TEXT NOT NULL UNIQUE, result TEXT);
  -- Erased items whose words may still be in the search index or the files.
  CREATE TABLE scrubs (n INTEGER PRIMARY KEY AUTOINCREMENT, branch_id INTEGER NOT NULL, first INTEGER NOT NULL, end INTEGER NOT NULL);
  CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  ${SIXTEEN.map(
    (shard) => `
  CREATE VIRTUAL TABLE IF NOT EXISTS passages_${shard} USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '_'");
  INSERT INTO passages_${shard} (passages_${shard}, rank) VALUES ('deletemerge', 0), ('pgsz', 1000);`,
  ).join('')}`

/**
 * The index holds terms and no text. A scrub merges it, so it need not do that while rows are being removed. Small
 * pages slow an import a little, and speed up the backward scans of recall by as much.
 */
export const EMPTY_INDEX = `
  CREATE VIRTUAL TABLE passages USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '_'");
  INSERT INTO passages (passages, rank) VALUES ('deletemerge', 0), ('pgsz', 1000);
  -- Items that the index does not cover yet.
  CREATE TABLE unindexed (key INTEGER PRIMARY KEY);
  INSERT INTO unindexed SELECT key FROM items`

const VERSION_2 = {
  adds: `
  ${EMPTY_INDEX};
  -- The scope is empty for a mark by the item's own conversation, and else names the conversation that made it.
  CREATE TABLE pins (item_key INTEGER NOT NULL, id TEXT NOT NULL, scope TEXT NOT NULL, data TEXT NOT NULL, UNIQUE (item_key, id, scope));
  INSERT INTO pins SELECT item_key, id, '', data FROM pin_marks ORDER BY rowid;
  CREATE INDEX pins_by_scope ON pins (scope) WHERE scope > '';
  -- What each result of Pleat's own tools quotes. An empty source_id: it was not recorded.
  CREATE TABLE copies (item_key INTEGER NOT NULL, source_id TEXT NOT NULL, source_conversation_id TEXT, PRIMARY KEY (item_key, source_id)) WITHOUT ROWID;
  CREATE INDEX copies_by_source ON copies (source_id);
  CREATE INDEX copies_by_conversation ON copies (source_conversation_id) WHERE source_conversation_id IS NOT NULL;
  CREATE TABLE projects (id TEXT PRIMARY KEY, data TEXT NOT NULL)`,
  changes: `
  ${SIXTEEN.map((shard) => `DROP TABLE passages_${shard};`).join('')}
  DROP TABLE pin_marks;
  -- One row is left, with the last id given to a branch.
  DELETE FROM branch_ids WHERE last < (SELECT max(last) FROM branch_ids);
  -- A row now only says that something was deleted since the files were last rewritten.
  ALTER TABLE scrubs DROP COLUMN branch_id;
  ALTER TABLE scrubs DROP COLUMN first;
  ALTER TABLE scrubs DROP COLUMN "end";
  UPDATE items SET unfinished = 0 WHERE unfinished > 0 AND unfinished != 1;
  INSERT INTO copies SELECT key, '', NULL FROM items
    WHERE data GLOB '*"toolName":"search_history"*' OR data GLOB '*"toolName":"read_original"*';
  DROP INDEX checkpoints_by_previous;
  CREATE INDEX checkpoints_by_previous ON checkpoints (previous_id, branch_id, folded_end);
  DROP INDEX branches_by_conversation;
  CREATE INDEX branches_by_conversation ON branches (conversation_id, fork);
  CREATE INDEX branches_by_showing ON branches (conversation_id, shown_at);
  CREATE INDEX branches_by_prepared ON branches (prepared_id) WHERE prepared_id IS NOT NULL;
  CREATE INDEX conversations_by_project ON conversations (data ->> 'projectId', archived, updated_at, id)`,
}

const VERSION_3 = {
  adds: `
  -- Edits of a message or a summary that the user has begun and not sent. The id is the item's or the cut's.
  CREATE TABLE unsent_edits (conversation_id TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (conversation_id, id));
  -- Every branch that inherits a cut has a row of its own, and they share its pins.
  CREATE TABLE cut_pins (cut_id TEXT PRIMARY KEY, pins TEXT NOT NULL)`,
  changes: `
  CREATE TRIGGER last_cut_removed AFTER DELETE ON cuts WHEN NOT EXISTS (SELECT 1 FROM cuts WHERE id = old.id)
    BEGIN DELETE FROM cut_pins WHERE cut_id = old.id; END;
  -- The terms have changed.
  INSERT INTO passages (passages) VALUES ('delete-all');
  INSERT OR IGNORE INTO unindexed SELECT key FROM items`,
}

/** Each entry takes the database one version further. Released entries never change. */
export const MIGRATIONS: readonly Migration[] = [{ adds: VERSION_1 }, VERSION_2, VERSION_3]
