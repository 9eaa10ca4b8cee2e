//! For a caller whose names are its own alone. Whatever has such a name is the caller's, so no journal is needed.

use serde_json::Value;

use crate::compute::{Vm, parse, without_secrets};
use crate::{Client, Error, Kind, Object, ResourceId};

impl Client {
    /// Resource Manager's address.
    pub fn endpoint(&self) -> &str {
        self.api().session.endpoint().as_str()
    }

    /// Makes the resource unless it exists, and waits until it has succeeded.
    pub async fn ensure(&self, id: &ResourceId, body: Value) -> Result<Object, Error> {
        let vm: Vm = if id.kind() == Kind::Vm { parse(&body)? } else { Vm::default() };
        let fill = move |object: &mut Value| {
            if object.is_null() {
                object.clone_from(&body);
            }
            Ok::<_, Error>(())
        };
        let _held = self.lock(id).await;
        Box::pin(self.rewrite(id, true, &fill)).await.map_err(|error| without_secrets(error, &vm))
    }

    /// The sizes of VM that a location offers.
    pub async fn sizes(&self, location: &str) -> Result<Vec<Value>, Error> {
        let path = format!("providers/Microsoft.Compute/locations/{location}/vmSizes");
        self.catalogue(&path, &[("api-version", Kind::Vm.api_version())]).await
    }
}
