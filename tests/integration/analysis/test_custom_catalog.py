"""Analysis takes its program specs from the catalog that it is given."""

from callfence.analysis.analyzer import analyze
from callfence.analysis.specs.catalog import Catalog
from callfence.analysis.specs.compiler import compile_programs, serialize_catalog
from callfence.model.effect_kinds import EffectKind


def test_a_custom_catalog_applies_only_to_its_own_analysis(shared_workspace):
    programs = compile_programs({"a.toml": {"shipit": {"effects": {"nuke": "infra.destroy"}}}})
    call = shared_workspace.create_call("shipit nuke")
    custom = analyze(call, catalog=Catalog(serialize_catalog(programs, {})))
    assert EffectKind.INFRA_DESTROY in [effect.kind for effect in custom.effects]
    assert EffectKind.INFRA_DESTROY not in [effect.kind for effect in analyze(call).effects]
