//! Questions, which only a person at a terminal is ever asked.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, anyhow, bail};

use super::{Ui, log};
use crate::failure::Hinted;

impl Ui {
    /// Fails unless the user agrees, now or with `-n`.
    pub(crate) fn confirm(&self) -> Result<()> {
        if self.globals.non_interactive {
            return Ok(());
        }
        self.require_a_person("pass `-n` to go ahead without being asked")?;
        loop {
            match ask("Continue? [yN]")?.to_lowercase().as_str() {
                "y" | "yes" => return Ok(()),
                "" | "n" | "no" => bail!("stopped: nothing was changed"),
                _ => log("Answer y or n."),
            }
        }
    }

    /// The position of the option that the user picks. `otherwise` says how to choose without being asked.
    pub(crate) fn choose(&self, question: &str, options: &[&str], otherwise: &str) -> Result<usize> {
        self.require_a_person(otherwise)?;
        log(question);
        for (number, option) in (1..).zip(options) {
            log(&format!("  {number}: {option}"));
        }
        loop {
            let answer = ask("Which? [1]")?;
            match if answer.is_empty() { Ok(1) } else { answer.parse() } {
                Ok(number) if (1..=options.len()).contains(&number) => return Ok(number - 1),
                _ => log(&format!("Answer with a number from 1 to {}.", options.len())),
            }
        }
    }

    fn require_a_person(&self, otherwise: &str) -> Result<()> {
        let obstacle = if self.globals.non_interactive {
            "`-n` rules that out"
        } else if self.globals.json {
            "`--json` rules that out"
        } else if !io::stdin().is_terminal() {
            "there is no terminal"
        } else {
            return Ok(());
        };
        let error = anyhow!("this needs an answer from you, and {obstacle}: nothing was changed");
        Err(Hinted::new(error).hint(otherwise).into())
    }
}

fn ask(question: &str) -> Result<String> {
    write!(io::stderr(), "{question}: ")?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        log("");
        bail!("stopped: nothing was changed");
    }
    Ok(answer.trim().to_owned())
}
