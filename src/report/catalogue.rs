//! The catalogue of covariates and groups.

use crate::design::{CATALOGUE, GROUPS, Module};
use crate::output::Table;

const SYNTAX: &str = "
* In this choice it is the same for all candidates, so it enters only through a product.

Any other column of a flat table is a covariate too: a number, or a factor if it has text.
Products and transforms:  a:b  log(a)  log1p(a)  standardise(a)  poly(a, 2)  factor(a)
";

const NOTATION: &str = "
Any factor above or column of your own is a group too, and g:h is each combination of two.

(1 | g)            An intercept for each level of g, with a learned SD
(1 + a | g)        With a slope of a too, correlated. (0 + a | g) has the slope alone
(1 + a || g)       The same, uncorrelated
(1 | id | g)       Correlated across the modules that use the same id
s(a)  s(a, b)      A smooth curve or surface. s(a, k = 20) sets the size of its basis
s(a, b, by = g)    Each level's departure from that smooth
";

fn catalogue_table() -> Table {
    let mut table = Table::new(["Covariate", "Unit", "Modules", "Meaning"]);
    for covariate in &CATALOGUE {
        let suited = Module::ALL.into_iter().filter(|&module| covariate.suits(module));
        let modules: Vec<String> =
            suited.map(|module| marked(module, covariate.varies_by_candidate())).collect();
        table.row([
            covariate.name.into(),
            covariate.unit.into(),
            modules.join(" ").into(),
            covariate.meaning.into(),
        ]);
    }
    table
}

fn groups_table() -> Table {
    let mut table = Table::new(["Group", "Modules", "Meaning"]);
    for group in &GROUPS {
        let suited = Module::ALL.into_iter().filter(|&module| group.scope.suits(module));
        let modules: Vec<String> =
            suited.map(|module| marked(module, group.scope.varies_by_candidate())).collect();
        table.row([group.name.into(), modules.join(" ").into(), group.meaning.into()]);
    }
    table
}

fn marked(module: Module, varies_by_candidate: bool) -> String {
    format!("{module}{}", if module.is_choice() && !varies_by_candidate { "*" } else { "" })
}

pub fn catalogue_text() -> String {
    format!("{}{SYNTAX}\n{}{NOTATION}", catalogue_table().to_text(), groups_table().to_text())
}
