//! The control server: looks into the cloud, and changes it behind the client's back.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, patch, post, put};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use uuid::Uuid;

use crate::clock::check_speed;
use crate::cloud::{ControlError, ControlResult, Within, parse_control};
use crate::faults::{Fault, Rate, Scripted};
use crate::simulator::Simulator;
use crate::tasks::TaskStatus;

type Sim = State<Arc<Simulator>>;
type Done = ControlResult<Json<Value>>;
type Variables = BTreeMap<&'static str, String>;

pub(crate) const SPEED_VARIABLE: &str = "VMUSTER_SIM_SPEED";

pub(crate) async fn serve(listener: TcpListener, simulator: Arc<Simulator>, variables: Variables) {
    let router = Router::new()
        .route("/env", get(async move |sim: Sim| Json(at_present_speed(variables, &sim))))
        .route("/speed", put(set_speed))
        .route("/condition", get(async |sim: Sim| Json(sim.state().cloud.condition())))
        .route("/disks/{name}", delete(delete_disk))
        .route("/stats", get(stats))
        .route("/tasks", get(async |sim: Sim| Json(json!(sim.state().cloud.tasks().all()))))
        .route("/tasks/{id}/cancel", post(async |sim: Sim, Path(id)| interrupt(&sim, id, TaskStatus::Canceled)))
        .route("/tasks/{id}/abort", post(async |sim: Sim, Path(id)| interrupt(&sim, id, TaskStatus::Aborted)))
        .route("/vms", get(async |sim: Sim| Json(sim.state().cloud.vms())))
        .route("/vms/{name}", patch(patch_vm).delete(delete_vm))
        .route("/groups", get(async |sim: Sim| Json(sim.state().cloud.groups())))
        .route("/groups/{name}", delete(delete_group))
        .route("/hold", get(async |sim: Sim| Json(sim.hold.is_holding())).put(set_hold))
        .route("/faults", get(async |sim: Sim| Json(sim.state().faults.struck().clone())).put(set_faults))
        .route("/faults/next", post(script_fault))
        .route("/marks", put(leave_mark).post(async |sim: Sim, id: String| Json(sim.state().marks.contains(&id))))
        .route("/wanted", post(improvise))
        .fallback(cloud_control)
        .with_state(simulator);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    // Never returns: axum retries failed accepts.
    let _ = axum::serve(listener, router).await;
}

pub(crate) fn at_present_speed(mut variables: Variables, simulator: &Simulator) -> Variables {
    variables.insert(SPEED_VARIABLE, simulator.clock.speed().to_string());
    variables
}

async fn set_speed(sim: Sim, body: Bytes) -> Done {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        speed: f64,
    }
    let speed = check_speed(parse_control::<Body>(&body)?.speed)
        .map_err(|problem| ControlError::Invalid(format!("speed: {problem}")))?;
    // Held, so that no request reads the time while the speed changes.
    let _state = sim.state();
    sim.clock.set_speed(speed);
    Ok(done())
}

async fn stats(sim: Sim) -> Json<Value> {
    let state = sim.state();
    let tasks = state.cloud.tasks().all();
    let mut totals = json!(state.counters);
    totals["tasks"] = tasks.len().into();
    totals["task_seconds"] = tasks.iter().fold(0.0, |sum, task| sum + task.time_running(state.now)).into();
    totals["seconds"] = state.now.into();
    totals["peak_requests"] = sim.peak_requests().into();
    totals["peak_tasks"] = state.cloud.tasks().peak().into();
    Json(totals)
}

fn interrupt(sim: &Simulator, id: Uuid, status: TaskStatus) -> Done {
    let cloud = &mut sim.state().cloud;
    let task = cloud.tasks().find(id).ok_or_else(|| ControlError::NotFound(format!("there is no task {id}")))?;
    if cloud.tasks()[task].ended_at.is_some() {
        return Err(ControlError::Conflict(format!("task {id} has already ended")));
    }
    cloud.interrupt(task, status);
    Ok(done())
}

async fn patch_vm(sim: Sim, name: Path<String>, within: Query<Within>, body: Bytes) -> Done {
    sim.state().cloud.patch_vm(&name, &within, &body)?;
    Ok(done())
}

async fn delete_vm(sim: Sim, name: Path<String>, within: Query<Within>) -> Done {
    sim.state().cloud.delete_vm(&name, &within)?;
    Ok(done())
}

async fn delete_group(sim: Sim, name: Path<String>, within: Query<Within>) -> Done {
    sim.state().cloud.delete_group(&name, &within)?;
    Ok(done())
}

async fn delete_disk(sim: Sim, name: Path<String>, within: Query<Within>) -> Done {
    sim.state().cloud.delete_disk(&name, &within)?;
    Ok(done())
}

async fn set_faults(sim: Sim, body: Bytes) -> Done {
    let (rates, mut state) = (parse_control::<BTreeMap<Fault, Rate>>(&body)?, sim.state());
    rates.keys().try_for_each(|&fault| state.cloud.check_fault(fault)).map_err(ControlError::Invalid)?;
    state.faults.set_rates(rates);
    Ok(done())
}

async fn leave_mark(sim: Sim, id: String) -> Json<Value> {
    sim.state().marks.insert(id);
    done()
}

async fn set_hold(sim: Sim, body: Bytes) -> Done {
    sim.hold.set(parse_control(&body)?);
    Ok(done())
}

async fn script_fault(sim: Sim, body: Bytes) -> Done {
    let (scripted, mut state) = (parse_control::<Scripted>(&body)?, sim.state());
    state.cloud.check_fault(scripted.kind).map_err(ControlError::Invalid)?;
    state.faults.script(scripted);
    Ok(done())
}

async fn improvise(sim: Sim, body: Bytes) -> Done {
    let state = &mut *sim.state();
    let strict = || ControlError::Conflict("only the simulator of `vmuster rehearse` makes things up".into());
    state.cloud.improvise(&parse_control(&body)?, &mut state.rehearsal.as_mut().ok_or_else(strict)?.made_up);
    Ok(done())
}

async fn cloud_control(sim: Sim, method: Method, uri: Uri, body: Bytes) -> Done {
    let path: Vec<_> = uri.path().split('/').skip(1).collect();
    let unknown = || Err(ControlError::NotFound(format!("there is no control {method} {}", uri.path())));
    sim.state().cloud.control(method.as_str(), &path, &body).unwrap_or_else(unknown).map(Json)
}

fn done() -> Json<Value> {
    Json(json!({}))
}

impl IntoResponse for ControlError {
    fn into_response(self) -> Response {
        let (status, message) = match self {
            Self::Invalid(message) => (StatusCode::BAD_REQUEST, message),
            Self::NotFound(message) => (StatusCode::NOT_FOUND, message),
            Self::Conflict(message) => (StatusCode::CONFLICT, message),
        };
        (status, Json(json!({ "error": message }))).into_response()
    }
}
