//! The catalogue of covariates.

use crate::design::{CATALOGUE, Module};
use crate::output::Table;

const SYNTAX: &str = "
* In this choice it is the same for all candidates, so it enters only through a product.

Any other column of a flat table is a covariate too: a number, or a factor if it has text.
Products and transforms:  a:b  log(a)  log1p(a)  standardise(a)  poly(a, 2)  factor(a)
";

fn catalogue_table() -> Table {
    let mut table = Table::new(["Covariate", "Unit", "Modules", "Meaning"]);
    for covariate in &CATALOGUE {
        let suited = Module::ALL.into_iter().filter(|&module| covariate.suits(module));
        let mark = |module: Module| {
            if module.is_choice() && !covariate.varies_by_candidate() { "*" } else { "" }
        };
        let modules: Vec<String> =
            suited.map(|module| format!("{module}{}", mark(module))).collect();
        table.row([
            covariate.name.into(),
            covariate.unit.into(),
            modules.join(" ").into(),
            covariate.meaning.into(),
        ]);
    }
    table
}

pub fn catalogue_text() -> String {
    catalogue_table().to_text() + SYNTAX
}
