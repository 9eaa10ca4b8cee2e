//! Renders the templates of a whole deployment.

mod instance;
mod request;
mod ruby;

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use vmuster_document::{Origin, Problem, Problems};

use crate::files::digest;
use crate::release::Template;
use crate::{Files, Jobs};
pub use instance::Instance;
use request::Request;
use ruby::{Answer, Failure, Ruby};

/// What rendering may take. docs/limits.md states the defaults.
pub struct Limits {
    /// For one template on one instance.
    pub seconds: u32,
    /// How much longer Ruby gets to stop such a template and name its line, before it is killed.
    pub grace: Duration,
    /// For all rendered files, where a file that is the same from one instance to the next counts once.
    pub total_mib: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { seconds: 30, grace: Duration::from_secs(10), total_mib: 1024 }
    }
}

impl Jobs {
    /// Changes whenever [`Jobs::render`] could give other files. It does not start Ruby.
    pub fn inputs_digest(&self, instances: &[Instance]) -> String {
        let (request, mut seen) = (Request::new(self, instances, None), HashSet::new());
        let templates = request.groups.iter().flat_map(|group| &group.templates);
        let templates = templates.filter(|&&template| seen.insert(std::ptr::from_ref(template)));
        let files = templates.flat_map(|template| [template.destination.as_bytes(), &template.contents]);
        digest(ruby::PROGRAM.map(str::as_bytes).into_iter().chain([&request.json[..]]).chain(files))
    }

    /// The files of each instance, in order, or every template's error. Links list these instances, so give them all.
    pub fn render(&self, instances: &[Instance]) -> Result<Vec<Files>, Problems> {
        self.render_some(instances, None)
    }

    /// As [`Jobs::render`], for the instance at `position` alone.
    pub fn render_one(&self, instances: &[Instance], position: usize) -> Result<Files, Problems> {
        Ok(self.render_some(instances, Some(position))?.swap_remove(position))
    }

    fn render_some(&self, instances: &[Instance], only: Option<usize>) -> Result<Vec<Files>, Problems> {
        let request = Request::new(self, instances, only);
        let mut rendered = vec![Files::default(); instances.len()];
        let mut failures = Failures::default();
        let mut ruby = None;
        let mut total = 0;
        let Limits { seconds, grace, total_mib } = self.limits;
        let patience = Duration::from_secs(seconds.into()) + grace;
        for group in &request.groups {
            let mut latest: Vec<Arc<[u8]>> = group.templates.iter().map(|template| template.contents.clone()).collect();
            for &position in &group.instances {
                for (&template, contents) in group.templates.iter().zip(&mut latest) {
                    if template.erb.is_some() {
                        let ruby = match &mut ruby {
                            Some(ruby) => ruby,
                            None => ruby.insert(Ruby::start(&request.json, patience)?),
                        };
                        let instance = &instances[position];
                        match ruby.answer() {
                            Ok(Answer::Rendered(file)) if *file == **contents => {}
                            Ok(Answer::Rendered(file)) => {
                                total += file.len();
                                *contents = file.into();
                            }
                            Ok(Answer::Failed(failure)) => failures.add(template, instance, failure),
                            Err(error) if error.kind() == ErrorKind::TimedOut => {
                                let message = format!("it ran past the limit of {seconds} s");
                                return Err(failures.ending_with(template, instance, &message));
                            }
                            Err(_) => {
                                return Err(failures.ending_with(template, instance, "Ruby ended without an answer"));
                            }
                        }
                        if total > total_mib << 20 {
                            let message = format!("the rendered files are past the limit of {total_mib} MiB");
                            return Err(failures.ending_with(template, instance, &message));
                        }
                    }
                    rendered[position].0.insert(template.destination.clone(), contents.clone());
                }
            }
        }
        failures.into_problems().or(rendered)
    }
}

/// Each mistake once, however many instances have it.
#[derive(Default)]
struct Failures<'a> {
    /// With the first instance that had it, and how many others did.
    found: Vec<(&'a Template, Failure, &'a Instance, usize)>,
    positions: HashMap<(&'a str, &'a str, Failure), usize>,
}

impl<'a> Failures<'a> {
    fn add(&mut self, template: &'a Template, instance: &'a Instance, failure: Failure) {
        let key = (instance.group.as_str(), template.name.as_str(), failure.clone());
        let position = *self.positions.entry(key).or_insert(self.found.len());
        match self.found.get_mut(position) {
            Some((.., others)) => *others += 1,
            None => self.found.push((template, failure, instance, 0)),
        }
    }

    fn ending_with(mut self, template: &'a Template, instance: &'a Instance, message: &str) -> Problems {
        self.add(template, instance, Failure { line: 0, message: message.to_owned(), hint: String::new() });
        self.into_problems()
    }

    fn into_problems(self) -> Problems {
        let mut origins = HashMap::new();
        let problem = |(template, failure, instance, others): (&'a Template, Failure, &Instance, usize)| {
            let whole = || Origin::of_text(&template.name, template.erb.as_deref().unwrap_or_default());
            let origin = origins.entry(&template.name).or_insert_with(whole).on_line(failure.line);
            let others = if others == 0 { String::new() } else { format!(" and {others} more") };
            let message = format!("cannot render for {}/{}{others}: {}", instance.group, instance.id, failure.message);
            Problem { origin, message, hint: Some(failure.hint).filter(|hint| !hint.is_empty()) }
        };
        self.found.into_iter().map(problem).collect()
    }
}
