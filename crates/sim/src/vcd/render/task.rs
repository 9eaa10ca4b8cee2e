//! Tasks and errors.

use jiff::SignedDuration;
use uuid::Uuid;

use super::{View, part_link};
use crate::tasks::{TaskNumber, TaskStatus};
use crate::vcd::error::ApiError;
use crate::vcd::refs::Kind;
use crate::xml::Xml;

const RETENTION: SignedDuration = SignedDuration::from_hours(90 * 24);

pub(crate) fn error(xml: &mut Xml, error: &ApiError) {
    xml.tag("Error")
        .attr("majorErrorCode", error.status.as_u16())
        .attr("message", &error.message)
        .attr("minorErrorCode", error.code)
        .empty();
}

impl View<'_> {
    pub(crate) fn task(self, xml: &mut Xml, number: TaskNumber) {
        let (task, job, org) = (&self.vcd.jobs.queue[number], self.vcd.jobs.get(number), &self.vcd.site.org);
        let entity = Kind::Task.of(task.spec.id);
        self.entity(xml, "Task", entity, "task")
            .attr("cancelRequested", task.status == TaskStatus::Canceled)
            .attr("operation", job.description())
            .attr("operationName", task.spec.operation)
            .attr("serviceNamespace", "com.vmware.vcloud")
            .attr("startTime", self.time(task.queued_at))
            .attr_if("endTime", task.ended_at.map(|end| self.time(end)))
            .attr("expiryTime", format_args!("{:.3}", self.vcd.clock.wall_time(task.queued_at) + RETENTION))
            .attr("status", task.status.word())
            .children(|xml| {
                if task.ended_at.is_none() {
                    part_link(xml, "task:cancel", &self.href(entity), "action/cancel", None);
                }
                self.reference(xml, "Owner", job.owner(), &job.owner_name);
                if let Some(cause) = &job.error {
                    error(xml, &ApiError { message: format!("[ {} ] {}", task.spec.id, cause.message), ..*cause });
                }
                self.user(xml);
                self.reference(xml, "Organization", Kind::Org.of(org.id), &org.name);
                if let Some(percent) = self.progress(number) {
                    xml.leaf("Progress", percent);
                }
                xml.leaf("Details", job.error.as_ref().map_or("", |cause| &cause.message));
            });
    }

    /// As coarse as a real server's, so that it says nothing about the time left.
    pub(crate) fn progress(self, task: TaskNumber) -> Option<u32> {
        match self.vcd.jobs.queue[task].status {
            TaskStatus::Running => Some(1),
            TaskStatus::Success => Some(100),
            _ => None,
        }
    }

    pub(super) fn tasks_of(self, xml: &mut Xml, entity: Uuid) {
        let tasks = self.vcd.jobs.listed_on(entity);
        if !tasks.is_empty() {
            xml.tag("Tasks").children(|xml| tasks.into_iter().for_each(|task| self.task(xml, task)));
        }
    }
}
