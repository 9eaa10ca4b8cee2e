//! Pairs the configured blocks of a set with prior ones.
//!
//! First come, first served is not enough: a block that leaves a computed attribute unset fits
//! several prior blocks, and could take the only one that fits a more specific block.

/// Gives as many blocks as possible one of their `candidates` each, with no prior used twice.
pub(super) fn largest(candidates: &[Vec<usize>], priors: usize) -> Vec<Option<usize>> {
    let mut owners = vec![None; priors];
    for block in 0..candidates.len() {
        claim(block, candidates, &mut owners, &mut vec![false; priors]);
    }
    let prior_of = |block| owners.iter().position(|owner| *owner == Some(block));
    (0..candidates.len()).map(prior_of).collect()
}

/// Finds `block` a prior, moving its owner on to another if need be.
fn claim(block: usize, candidates: &[Vec<usize>], owners: &mut [Option<usize>], tried: &mut [bool]) -> bool {
    for &prior in &candidates[block] {
        if !std::mem::replace(&mut tried[prior], true)
            && owners[prior].is_none_or(|owner| claim(owner, candidates, owners, tried))
        {
            owners[prior] = Some(block);
            return true;
        }
    }
    false
}
