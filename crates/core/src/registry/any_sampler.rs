use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use ciborium::Value;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{AnyTarget, Entry, Need, Settings, entries, settings};
use crate::{ChainRng, Error, LogDensity, Memory, Population, Result, Sampler, Transition, Warmup};

/// A configured sampler whose type is erased. It runs on an [`AnyTarget`] like any other sampler,
/// and serialises as its name and settings.
#[derive(Clone, Serialize)]
pub struct AnySampler {
    name: &'static str,
    settings: Settings,
    #[serde(skip)]
    inner: Arc<dyn Sampler<AnyTarget, State = AnyState> + Send + Sync>,
}

impl AnySampler {
    pub(super) fn new<S, N>(entry: &'static Entry, overrides: &Settings) -> Result<Self>
    where
        N: Need + LogDensity + ?Sized,
        S: Sampler<N, State: Send + 'static>
            + Default
            + Serialize
            + DeserializeOwned
            + Send
            + Sync
            + 'static,
    {
        let (sampler, settings) = settings::configure::<S>(entry.name, overrides)?;
        let inner = Arc::new(Erased::<S, N> { entry, sampler, need: PhantomData });
        Ok(Self { name: entry.name, settings, inner })
    }

    /// The name under which the sampler is registered.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Every setting, defaults included.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }
}

impl Sampler<AnyTarget> for AnySampler {
    type State = AnyState;

    fn start(
        &self,
        target: &mut AnyTarget,
        point: &Vec<f64>,
        rng: &mut ChainRng,
    ) -> Result<AnyState> {
        self.inner.start(target, point, rng)
    }

    fn step(
        &self,
        target: &mut AnyTarget,
        point: &mut Vec<f64>,
        state: &mut AnyState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        self.inner.step(target, point, state, rng)
    }

    fn refresh(
        &self,
        target: &mut AnyTarget,
        point: &Vec<f64>,
        state: &mut AnyState,
    ) -> Result<()> {
        self.inner.refresh(target, point, state)
    }

    fn adapt(
        &self,
        target: &mut AnyTarget,
        point: &mut Vec<f64>,
        state: &mut AnyState,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        self.inner.adapt(target, point, state, at, rng)
    }

    fn learn(&self, population: &mut Population, state: &mut AnyState) -> Result<bool> {
        self.inner.learn(population, state)
    }

    fn default_warmup(&self, target: &AnyTarget) -> usize {
        self.inner.default_warmup(target)
    }

    fn memory(&self) -> Memory {
        self.inner.memory()
    }

    fn bias(&self) -> f64 {
        self.inner.bias()
    }
}

struct Erased<S, N: ?Sized> {
    entry: &'static Entry,
    sampler: S,
    need: PhantomData<fn(&N)>,
}

impl<S, N: Need + ?Sized> Erased<S, N> {
    fn view<'a>(&self, target: &'a mut AnyTarget) -> Result<&'a mut N> {
        if N::view(target).is_some() {
            return Ok(N::view(target).expect("checked above"));
        }
        let fitting: Vec<_> =
            entries()?.into_iter().filter(|entry| entry.accepts(target)).map(Entry::name).collect();
        Err(Error::Invalid(format!(
            "the sampler `{}` needs a {}, which this target does not offer; samplers that fit: {}",
            self.entry.name,
            N::NAME,
            if fitting.is_empty() { "none".into() } else { fitting.join(", ") },
        )))
    }
}

impl<S, N> Sampler<AnyTarget> for Erased<S, N>
where
    N: Need + LogDensity + ?Sized,
    S: Sampler<N, State: Send + 'static>,
{
    type State = AnyState;

    fn start(
        &self,
        target: &mut AnyTarget,
        point: &Vec<f64>,
        rng: &mut ChainRng,
    ) -> Result<AnyState> {
        Ok(AnyState(Box::new(self.sampler.start(self.view(target)?, point, rng)?)))
    }

    fn step(
        &self,
        target: &mut AnyTarget,
        point: &mut Vec<f64>,
        state: &mut AnyState,
        rng: &mut ChainRng,
    ) -> Result<Transition> {
        self.sampler.step(self.view(target)?, point, state.typed()?, rng)
    }

    fn refresh(
        &self,
        target: &mut AnyTarget,
        point: &Vec<f64>,
        state: &mut AnyState,
    ) -> Result<()> {
        self.sampler.refresh(self.view(target)?, point, state.typed()?)
    }

    fn adapt(
        &self,
        target: &mut AnyTarget,
        point: &mut Vec<f64>,
        state: &mut AnyState,
        at: Warmup,
        rng: &mut ChainRng,
    ) -> Result<()> {
        self.sampler.adapt(self.view(target)?, point, state.typed()?, at, rng)
    }

    fn learn(&self, population: &mut Population, state: &mut AnyState) -> Result<bool> {
        self.sampler.learn(population, state.typed()?)
    }

    fn default_warmup(&self, target: &AnyTarget) -> usize {
        // An unmet need is reported by `start`.
        N::view(&mut target.clone()).map_or(0, |target| self.sampler.default_warmup(target))
    }

    fn memory(&self) -> Memory {
        self.sampler.memory()
    }

    fn bias(&self) -> f64 {
        self.sampler.bias()
    }
}

trait StateObject: Any + Send {
    fn to_value(&self) -> Result<Value, ciborium::value::Error>;
}

impl<T: Serialize + Send + 'static> StateObject for T {
    fn to_value(&self) -> Result<Value, ciborium::value::Error> {
        Value::serialized(self)
    }
}

/// The state of an [`AnySampler`]. It serialises as the typed state does. Once loaded it stays a
/// tree of values until its sampler, which alone knows the type, first uses it.
pub struct AnyState(Box<dyn StateObject>);

impl AnyState {
    fn typed<T: Serialize + DeserializeOwned + Send + 'static>(&mut self) -> Result<&mut T> {
        let foreign = || Error::Invalid("the state belongs to another sampler".into());
        let held: &dyn Any = &*self.0;
        if !held.is::<T>() {
            let loaded = held.downcast_ref::<Value>().ok_or_else(foreign)?;
            self.0 = Box::new(loaded.deserialized::<T>().map_err(|_| foreign())?);
        }
        (&mut *self.0 as &mut dyn Any).downcast_mut().ok_or_else(foreign)
    }
}

impl Serialize for AnyState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (*self.0).to_value().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for AnyState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Box::new(Value::deserialize(deserializer)?)))
    }
}
