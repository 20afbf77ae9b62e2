"""The classes of arctrl's ISA model that a crate is read into."""

from typing import Any

from fable_library.list import of_seq

from arcdock.convert.private_arctrl import module

# Stands in for a missing first name or title, without which arctrl cannot export an ARC.
BLANK = " "

as_list: Any = of_seq
Comment = module("Core.comment").Comment
Component = module("Core.Process.component").Component
DataContext = module("Core.data_context").DataContext
Datamap = module("Core.datamap").Datamap
Factor = module("Core.Process.factor").Factor
Person = module("Core.person").Person
Protocol = module("Core.Process.protocol").Protocol
ProtocolParameter = module("Core.Process.protocol_parameter").ProtocolParameter
Publication = module("Core.publication").Publication
Text = module("Core.scalar_value").ScalarValue_Name
PARTS = {
    kind: getattr(module("Core.arc_types"), "Arc" + kind)
    for kind in ("Investigation", "Study", "Assay", "Workflow", "Run")
}
