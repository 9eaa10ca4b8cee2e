//! A VM's attributes and rules, and the resources and data sources of one VM.

mod imported;
mod nics;
mod plan;
mod resource;
mod schema;
mod state;
mod wish;

pub(crate) use resource::register;
pub(crate) use schema::Settings;

use crate::common::text;
use crate::errors::Context;

impl Settings {
    pub(crate) fn context(&self, verb: &str) -> Context {
        let template_argument =
            if self.vapp_template_id.non_empty().is_some() { "vapp_template_id" } else { "template_name" };
        Context { template_argument, ..Context::new(format!("Cannot {verb} VM {:?}", text(&self.name))) }
    }
}
