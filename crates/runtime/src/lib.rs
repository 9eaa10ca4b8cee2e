//! HTTP, waiting, merged calls, shared reads and the journal, for any cloud.
