//! Where a deployment lives. Other credentials lead to a cloud that has none of its VMs, and are refused.

use vmuster_runtime::is_simulated as is_rehearsal;

use crate::DriverError;

const SIMULATOR: &str = "the simulator at ";

/// What a deployment remembers: the endpoint on one line, and perhaps the user who began it on another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Home(Option<String>);

/// Whether what [`Driver::home`](crate::Driver::home) returned names a simulator.
pub fn is_simulated(home: &str) -> bool {
    home.starts_with(SIMULATOR)
}

fn label(endpoint: &str) -> String {
    format!("{}{endpoint}", if is_rehearsal() { SIMULATOR } else { "" })
}

impl Home {
    pub(crate) fn new(remembered: Option<&str>) -> Self {
        Self(remembered.map(Into::into))
    }

    pub(crate) fn describe(endpoint: &str, user: Option<&str>) -> String {
        [label(endpoint).as_str()].into_iter().chain(user).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn remembered(&self) -> Option<&str> {
        self.0.as_deref()
    }

    pub(crate) fn user(&self) -> Option<&str> {
        Some(self.remembered()?.split_once('\n')?.1)
    }

    fn endpoint(&self) -> Option<&str> {
        self.remembered()?.lines().next()
    }

    /// Needs no credentials, so it comes first.
    pub(crate) fn check_rehearsal(&self) -> Result<(), DriverError> {
        let Some(home) = self.endpoint().filter(|home| is_simulated(home) != is_rehearsal()) else { return Ok(()) };
        Err(DriverError::Failed(if is_rehearsal() {
            format!(
                "this was made on a real cloud ({home}), and VMUSTER_SIM is set; rehearse with another VMUSTER_STATE"
            )
        } else {
            format!("this was made on {home}, and VMUSTER_SIM is not set; {FORGET}")
        }))
    }

    pub(crate) fn check(&self, endpoint: &str) -> Result<(), DriverError> {
        let here = label(endpoint);
        let Some(home) = self.endpoint().filter(|home| *home != here) else { return Ok(()) };
        let advice = if is_simulated(home) { FORGET } else { "it cannot move" };
        Err(DriverError::Failed(format!(
            "this lives on {home}, but the credentials and options lead to {here}; {advice}"
        )))
    }
}

const FORGET: &str = "if that simulator has ended, `vmuster delete-deployment --force` forgets it";
