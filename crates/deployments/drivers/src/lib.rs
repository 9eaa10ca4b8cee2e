//! What a deploy asks of a cloud, and each cloud's answer.
