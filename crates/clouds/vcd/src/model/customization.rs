use vmuster_runtime::Secret;

use crate::Result;
use crate::xml::{Element, Node, Read, Vcloud};

/// A value of one element of the section.
trait Field: Sized {
    fn read(node: Node<'_, '_>, name: &str) -> Result<Option<Self>>;
    fn write(&self) -> String;
    /// Whether the value means the same as no element at all.
    fn is_blank(&self) -> bool;
}

macro_rules! customization {
    ($($field:ident: $kind:ty = $element:literal,)*) => {
        /// A `GuestCustomizationSection`. As a wish, a `None` leaves that setting as it is.
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct Customization {
            $(pub $field: Option<$kind>,)*
        }

        impl Read for Customization {
            const ROOT: &str = "GuestCustomizationSection";

            fn read(node: Node<'_, '_>) -> Result<Self> {
                Ok(Self { $($field: Field::read(node, $element)?,)* })
            }
        }

        impl Customization {
            /// These settings with `wish` laid over them. The server resets whatever a sent section leaves out.
            pub(crate) fn with(&self, wish: &Self) -> Self {
                Self { $($field: wish.$field.clone().or_else(|| self.$field.clone()),)* }
            }

            /// The elements in which these settings fall short of `wish`.
            pub(crate) fn short_of(&self, wish: &Self) -> Vec<&'static str> {
                let fields = [$((!meets(self.$field.as_ref(), wish.$field.as_ref())).then_some($element),)*];
                fields.into_iter().flatten().collect()
            }

            pub(crate) fn to_element(&self) -> Element {
                Element::section(Self::ROOT)
                    $(.optional_leaf($element, self.$field.as_ref().map(Field::write).filter(|text| !text.is_empty())))*
            }
        }
    };
}

// In the order that the server enforces.
customization! {
    enabled: bool = "Enabled",
    change_sid: bool = "ChangeSid",
    join_domain: bool = "JoinDomainEnabled",
    join_org_domain: bool = "UseOrgSettings",
    domain_name: String = "DomainName",
    domain_user: String = "DomainUserName",
    domain_password: Secret = "DomainUserPassword",
    domain_ou: String = "MachineObjectOU",
    admin_password_enabled: bool = "AdminPasswordEnabled",
    admin_password_generated: bool = "AdminPasswordAuto",
    admin_password: Secret = "AdminPassword",
    auto_logon: bool = "AdminAutoLogonEnabled",
    auto_logon_count: i64 = "AdminAutoLogonCount",
    must_change_password: bool = "ResetPasswordRequired",
    script: String = "CustomizationScript",
    computer_name: String = "ComputerName",
}

impl Customization {
    /// Whether a password is in use but not shown, as may be so when the section is embedded in a larger answer.
    pub(crate) fn hides_passwords(&self) -> bool {
        let admin = self.admin_password_enabled == Some(true) && self.admin_password.is_none();
        admin || (self.domain_user.is_some() && self.domain_password.is_none())
    }
}

fn meets<T: Field + PartialEq>(actual: Option<&T>, wish: Option<&T>) -> bool {
    wish.is_none_or(|wish| actual.map_or(wish.is_blank(), |actual| actual == wish))
}

impl Field for bool {
    fn read(node: Node<'_, '_>, name: &str) -> Result<Option<Self>> {
        Ok(node.get(name).map(|_| node.flag(name)))
    }

    fn write(&self) -> String {
        self.to_string()
    }

    fn is_blank(&self) -> bool {
        !self
    }
}

impl Field for i64 {
    fn read(node: Node<'_, '_>, name: &str) -> Result<Option<Self>> {
        node.value(name)
    }

    fn write(&self) -> String {
        self.to_string()
    }

    fn is_blank(&self) -> bool {
        *self == 0
    }
}

impl Field for String {
    fn read(node: Node<'_, '_>, name: &str) -> Result<Option<Self>> {
        Ok(node.get(name).map(Into::into))
    }

    fn write(&self) -> String {
        self.clone()
    }

    fn is_blank(&self) -> bool {
        self.is_empty()
    }
}

impl Field for Secret {
    fn read(node: Node<'_, '_>, name: &str) -> Result<Option<Self>> {
        Ok(node.get(name).map(Into::into))
    }

    fn write(&self) -> String {
        self.expose().into()
    }

    fn is_blank(&self) -> bool {
        self.expose().is_empty()
    }
}
