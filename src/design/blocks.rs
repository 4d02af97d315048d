//! The model's blocks of effects, gathered from the modules' terms.

use anyhow::{Context, Result, ensure};

use super::groups::Levels;
use super::term::{GroupName, SmoothTerm};
use super::{Module, Priors};
use crate::fault;
use crate::infer::model::{Block, Covariance};

const MAX_EFFECTS: usize = 200_000;
const MAX_CORRELATED_TERMS: usize = 10;
const MAX_SDS_AND_CORRELATIONS: usize = 200;
/// Matches differ less than players or positions do, so their SDs have a prior of this many times the rate.
const MATCH_RATE_FACTOR: f64 = 3.0;
/// The words that follow a block's name in the names of its other Stan variables.
const SUFFIXES: [&str; 9] =
    ["sd", "cor", "raw", "information", "level", "x", "basis", "bin", "terms"];

#[derive(Clone, Debug)]
pub struct BlockDesign {
    pub block: Block,
    pub kind: BlockKind,
    /// `None` for a smooth that has one curve.
    pub group: Option<GroupName>,
    pub levels: Levels,
    /// Each term's module and name. A smooth has one for all its basis functions.
    pub terms: Vec<(Module, String)>,
    /// As the user wrote it, in each of its modules.
    pub sources: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BlockKind {
    /// Those of `model.effects`.
    Units,
    /// Those of `model.match_effects`.
    Matches,
    Varying {
        id: Option<String>,
        is_correlated: bool,
    },
    Smooth(SmoothTerm),
}

impl BlockDesign {
    pub fn varies_by_match(&self) -> bool {
        self.group.as_ref().is_some_and(|group| group.0.iter().any(|name| name == "match"))
    }

    /// The modules whose effects it holds, in order.
    pub fn modules(&self) -> Vec<Module> {
        let mut modules: Vec<Module> = self.terms.iter().map(|term| term.0).collect();
        modules.dedup();
        modules
    }

    fn settle(&mut self, priors: Priors) -> Result<()> {
        let Self { block, kind, group, levels, sources, .. } = self;
        let source = &sources[0];
        levels.tell_namesakes_apart();
        block.levels = levels.len().max(1);
        if let Some(group) =
            group.as_ref().filter(|_| !matches!(kind, BlockKind::Units | BlockKind::Matches))
        {
            ensure!(
                levels.len() > 1,
                fault!(
                    "in `{source}`, `{group}` has only one level, {}", levels[0].name;
                    "remove the term, or fit data in which `{group}` varies; several teams need `pooling = \"league\"`"
                )
            );
        }
        block.covariance = match kind {
            BlockKind::Smooth(_) => Covariance::Shared,
            BlockKind::Units | BlockKind::Varying { is_correlated: true, .. }
                if block.terms > 1 =>
            {
                ensure!(
                    block.terms <= MAX_CORRELATED_TERMS,
                    fault!(
                        "`{source}` has {} correlated terms, and the limit is {MAX_CORRELATED_TERMS}", block.terms;
                        "write `||` to leave them uncorrelated, or vary fewer"
                    )
                );
                Covariance::Correlated { lkj: priors.lkj.get() }
            }
            _ => Covariance::Independent,
        };
        Ok(())
    }
}

/// The letters and digits of a user's text, as part of a Stan name.
fn identifier(text: &str) -> String {
    let folded = crate::lookup::fold(text);
    let words = folded
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let name = words.take(6).collect::<Vec<_>>().join("_");
    if name.is_empty() { "group".to_owned() } else { name }
}

pub(super) struct Blocks {
    pub list: Vec<BlockDesign>,
    priors: Priors,
}

impl Blocks {
    pub fn new(priors: Priors) -> Self {
        Self { list: Vec::new(), priors }
    }

    /// The index of the block of a module's term: a new one, unless another module's term shares it.
    pub fn open(
        &mut self,
        module: Module,
        kind: BlockKind,
        group: Option<&GroupName>,
        source: String,
    ) -> Result<usize> {
        let is_shared = matches!(kind, BlockKind::Units | BlockKind::Varying { id: Some(_), .. });
        if let Some(index) = self.list.iter().position(|other| is_shared && other.kind == kind) {
            let other = &mut self.list[index];
            ensure!(
                other.group.as_ref() == group && !other.modules().contains(&module),
                fault!(
                    "`{source}` has the id of `{}`", other.sources[0];
                    "an id joins one term of each module, all of the same group"
                )
            );
            other.sources.push(source);
            other.sources.dedup();
            return Ok(index);
        }
        let by =
            group.map_or(String::new(), |group| format!("_by_{}", identifier(&group.to_string())));
        let name = match &kind {
            BlockKind::Units => "effect".to_owned(),
            BlockKind::Smooth(term) => {
                let names: Vec<&str> =
                    term.arguments.iter().map(|variable| &*variable.name).collect();
                format!("{module}_s_{}{by}", identifier(&names.join(" ")))
            }
            _ if is_shared => format!("shared{by}"),
            _ => format!("{module}{by}"),
        };
        let block = Block {
            name: self.free_name(name),
            levels: 1,
            terms: 0,
            covariance: Covariance::Shared,
            sd_rates: Vec::new(),
        };
        let (group, levels) = (group.cloned(), Levels::default());
        self.list.push(BlockDesign {
            block,
            kind,
            group,
            levels,
            terms: Vec::new(),
            sources: vec![source],
        });
        Ok(self.list.len() - 1)
    }

    fn free_name(&self, name: String) -> String {
        let extends = |long: &str, short: &str| {
            let rest = long.strip_prefix(short).and_then(|rest| rest.strip_prefix('_'));
            long == short
                || rest.is_some_and(|rest| {
                    SUFFIXES
                        .iter()
                        .chain(&["levels", "bins"])
                        .any(|word| rest.split('_').next() == Some(word))
                })
        };
        let is_free = |name: &String| {
            self.list
                .iter()
                .all(|other| !extends(name, &other.block.name) && !extends(&other.block.name, name))
        };
        let (head, rest) = name.split_once('_').unwrap_or((&name, ""));
        let numbered = (2..).map(|number| format!("{head}{number}_{rest}"));
        std::iter::once(name.clone()).chain(numbered).find(is_free).expect("the numbers do not end")
    }

    /// Adds a term with an SD of its own, and gives its index. The prior is for that SD times `spread`.
    pub fn add_term(&mut self, block: usize, module: Module, name: String, spread: f64) -> usize {
        let own = &mut self.list[block];
        let factor = if own.kind == BlockKind::Matches { MATCH_RATE_FACTOR } else { 1.0 };
        own.block.sd_rates.push(self.priors.effect_sd_rate.get() * factor * spread);
        own.terms.push((module, name));
        own.block.terms += 1;
        own.block.terms - 1
    }

    /// Settles each block's size and covariance, and refuses what cannot be fitted. `place` says where
    /// a module's terms were written.
    pub fn finish(mut self, place: impl Fn(Module) -> String) -> Result<Vec<BlockDesign>> {
        let (mut effects, mut hypers) = (0, 0);
        for own in &mut self.list {
            let module = own.terms[0].0;
            own.settle(self.priors).with_context(|| place(module))?;
            effects += own.block.levels * own.block.terms;
            hypers += own.block.hyper_dim();
            ensure_within_limits(&own.sources[0], effects, hypers)
                .with_context(|| place(module))?;
        }
        Ok(self.list)
    }
}

fn ensure_within_limits(source: &str, effects: usize, hypers: usize) -> Result<()> {
    ensure!(
        effects <= MAX_EFFECTS,
        fault!(
            "with `{source}` the model has {effects} effects, and the limit is {MAX_EFFECTS}";
            "use a group with fewer levels, or vary fewer terms"
        )
    );
    ensure!(
        hypers <= MAX_SDS_AND_CORRELATIONS,
        fault!(
            "with `{source}` the model has {hypers} SDs and correlations, and the limit is {MAX_SDS_AND_CORRELATIONS}";
            "vary fewer terms, or write `||` to leave them uncorrelated"
        )
    );
    Ok(())
}
