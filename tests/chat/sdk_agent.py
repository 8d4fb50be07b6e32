"""A small agent on the official ACP SDK, which shares no code or habits with the scripted one."""

import asyncio

import acp
from acp import schema


class Agent:
    def on_connect(self, client):
        self.client = client
        self.cancelled = asyncio.Event()

    async def initialize(self, protocol_version, **rest):
        capabilities = schema.AgentCapabilities(prompt_capabilities=schema.PromptCapabilities(image=True))
        return schema.InitializeResponse(protocol_version=protocol_version, agent_capabilities=capabilities)

    async def new_session(self, cwd, **rest):
        return schema.NewSessionResponse(session_id="only")

    async def cancel(self, session_id, **rest):
        self.cancelled.set()

    async def prompt(self, session_id, prompt, **rest):
        client, session = self.client, {"session_id": session_id}

        def show(update):
            return client.session_update(**session, update=update)

        def chunk(model, text):
            return show(model(content=schema.TextContentBlock(type="text", text=text)))

        if prompt[0].text == "wait":
            await chunk(schema.AgentMessageChunk, "Waiting.")
            await self.cancelled.wait()
            return schema.PromptResponse(stop_reason="cancelled")
        await chunk(schema.AgentThoughtChunk, f"Got {' and '.join(block.type for block in prompt)}.")
        await show(schema.ToolCallStart(tool_call_id="1", title="Greet", kind="execute"))
        options = [schema.PermissionOption(option_id="yes", name="Yes", kind="allow_once")]
        call = schema.ToolCallUpdate(tool_call_id="1")
        answer = await client.request_permission(**session, tool_call=call, options=options)
        created = await client.create_terminal(**session, command="echo", args=["hello from a terminal"])
        terminal = {"terminal_id": created.terminal_id}
        await show(
            schema.ToolCallProgress(tool_call_id="1", content=[schema.TerminalToolCallContent(**terminal)])
        )
        await client.wait_for_terminal_exit(**session, **terminal)
        await client.release_terminal(**session, **terminal)
        await show(schema.ToolCallProgress(tool_call_id="1", status="completed"))
        await chunk(schema.AgentMessageChunk, f"You chose {answer.outcome.option_id}.")
        return schema.PromptResponse(stop_reason="end_turn")


asyncio.run(acp.run_agent(Agent()))
